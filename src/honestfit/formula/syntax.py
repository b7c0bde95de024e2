"""Parsing R-style formulas into a tree. Nothing in a formula or a header is ever run as code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from honestfit.core import limits
from honestfit.core.errors import InputError

WORD = r"(?:[^\W\d]|\.)[\w.]*"
TOKEN = re.compile(
    rf"""\s*(?:(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(?P<name>{WORD})|`(?P<quoted>[^`]+)`
    |(?P<text>"[^"]*"|'[^']*')|(?P<symbol>%in%|\*\*|[<>=!]=|[-+*/^:~()<>=!&|,])|(?P<other>\S))""",
    re.VERBOSE,
)
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
BINDING = {"|": 1, "&": 2, **dict.fromkeys(COMPARISONS, 4), "+": 5, "-": 5, "*": 6, "/": 6, "%in%": 7, ":": 8}
BINDING["^"] = 10
PREFIX_BINDING = {"!": 3, "-": 9, "+": 9}
CONSTANTS = {"TRUE": 1.0, "True": 1.0, "FALSE": 0.0, "False": 0.0}


@dataclass(frozen=True)
class Name:
    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Constant:
    value: float | str

    def __str__(self) -> str:
        return repr(self.value) if isinstance(self.value, str) else f"{self.value:.15g}"


@dataclass(frozen=True)
class Call:
    """A function or an operator. A sum is one flat call to "+", its subtracted parts wrapped in "-"."""

    function: str
    arguments: tuple["Expression", ...] = ()
    keywords: tuple[tuple[str, "Expression"], ...] = ()

    def __str__(self) -> str:
        parts = [str(argument) for argument in self.arguments]
        if self.function in PREFIX_BINDING and len(parts) == 1:
            return self.function + parts[0]
        if self.function in BINDING:
            joint = self.function if self.function in "^:" else f" {self.function} "
            return joint.join(parts).replace("+ -", "- ")
        parts += [f"{keyword} = {value}" for keyword, value in self.keywords]
        return f"{self.function.strip('(')}({', '.join(parts)})" if self != DOT else "."


Expression = Name | Constant | Call
DOT = Call(".")


def parse_formula(text: str) -> tuple[Expression | None, Expression]:
    """The outcome, if it is given, and the predictors. An outcome alone means `outcome ~ .`."""
    parser = _Parser(text)
    outcome = None if parser.peek() == "~" else parser.expression()
    predictors = parser.expression() if parser.accept("~") else DOT
    parser.expect("")
    return outcome, predictors


def walk(expression: Expression) -> Iterator[Expression]:
    yield expression
    if isinstance(expression, Call):
        for argument in (*expression.arguments, *(value for _, value in expression.keywords)):
            yield from walk(argument)


def names_in(*expressions: Expression) -> list[str]:
    parts = (part for expression in expressions for part in walk(expression))
    return list(dict.fromkeys(part.name for part in parts if isinstance(part, Name)))


def mentioned(text: str) -> list[str]:
    """All that could be a column's name in a formula, which may itself be only a name."""
    tokens = (found for found in TOKEN.finditer(text) if not text.startswith("(", found.end()))
    return [text, *(name for found in tokens if (name := found["name"] or found["quoted"]))]


def quote(name: str) -> str:
    """A column's name as a user would write it in a formula."""
    return name if re.fullmatch(WORD, name) and name not in (".", *CONSTANTS) else f"`{name}`"


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = [(str(found.lastgroup), found[str(found.lastgroup)]) for found in TOKEN.finditer(text)]
        self.tokens += [("symbol", "")] * 2
        self.position = 0

    def peek(self, ahead: int = 0) -> str | None:
        kind, token = self.tokens[self.position + ahead]
        return token.replace("**", "^") if kind == "symbol" else None

    def accept(self, symbol: str) -> bool:
        found = self.peek() == symbol
        self.position += found
        return found

    def expect(self, symbol: str) -> None:
        if not self.accept(symbol):
            raise self.surprise()

    def surprise(self) -> InputError:
        token = self.tokens[self.position][1]
        return InputError(
            f"Cannot read the formula {self.text[:200]!r}: unexpected {repr(token) if token else 'end'}. "
            "Write it as in R, such as y ~ age + log(size), with unusual column names in `backticks`."
        )

    def expression(self, binding: int = 0, depth: int = 0) -> Expression:
        left = self.operand(depth)
        while BINDING.get(operator := self.peek() or "", 0) > binding:
            depth += 1
            if operator in "+-":
                left = self.sum(left, depth)
            else:
                self.position += 1
                right = self.expression(BINDING[operator] - (operator == "^"), depth)
                left = Call(operator, (left, right))
        return left

    def sum(self, first: Expression, depth: int) -> Call:
        parts = [first]
        while (sign := self.peek()) in ("+", "-"):
            self.position += 1
            part = self.expression(BINDING["+"], depth)
            parts.append(part if sign == "+" else Call("-", (part,)))
        return Call("+", tuple(parts))

    def operand(self, depth: int) -> Expression:
        limits.refuse_above(limits.NESTING, depth, "levels of nesting in the formula", "Simplify it.")
        kind, token = self.tokens[self.position]
        if kind == "other" or (kind == "symbol" and token not in ("(", *PREFIX_BINDING)):
            raise self.surprise()
        self.position += 1
        if kind == "number":
            return Constant(float(token))
        if kind == "text":
            return Constant(token[1:-1])
        if kind == "quoted":
            return Name(token)
        if token in PREFIX_BINDING:
            return Call(token, (self.expression(PREFIX_BINDING[token], depth + 1),))
        if token == "(":
            inside = self.expression(0, depth + 1)
            self.expect(")")
            return Call("(", (inside,))
        if self.accept("("):
            return self.call(token, depth + 1)
        return DOT if token == "." else Constant(CONSTANTS[token]) if token in CONSTANTS else Name(token)

    def call(self, function: str, depth: int) -> Call:
        arguments: list[Expression] = []
        keywords: list[tuple[str, Expression]] = []
        while not self.accept(")"):
            if arguments or keywords:
                self.expect(",")
            if self.peek(1) == "=":
                self.position += 2
                keywords.append((self.tokens[self.position - 2][1], self.expression(0, depth)))
            else:
                arguments.append(self.expression(0, depth))
        return Call(function, tuple(arguments), tuple(keywords))
