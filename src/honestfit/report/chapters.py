"""A report's main headings, in order. One with nothing under it is left out."""

from enum import StrEnum


class Chapter(StrEnum):
    SUMMARY = "Summary"
    METHODS = "Methods"
    PARTICIPANTS = "Participants"
    PERFORMANCE = "Performance"
    MODEL = "The model"
    OUTSIDE = "On outside data"
    FURTHER = "Further results"
    REPEAT = "To repeat this run"
    CHECKLIST = "TRIPOD+AI"
