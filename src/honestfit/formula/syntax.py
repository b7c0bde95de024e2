"""Parsing R-style formulas into a tree. Nothing in a formula or a header is ever run as code."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeGuard

from honestfit.core import limits
from honestfit.core.errors import InputError

WORD = r"(?:[^\W\d]|\.)[\w.]*"
TYPESET = {"\u2212": "-", "\u2013": "-", "\u00d7": "*", "\u2264": "<=", "\u2265": ">=", "\u2260": "!="}
SPELLINGS = {"**": "^", **TYPESET}
TOKEN = re.compile(
    rf"""\s*(?:(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(?P<name>{WORD})
    |(?P<quoted>`(?:[^`\\]|\\.)+`)|(?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
    |(?P<symbol>%in%|\*\*|[<>=!]=|[-+*/^:~()<>=!&|,;{"".join(TYPESET)}])|(?P<other>\S))""",
    re.VERBOSE | re.DOTALL,
)
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
BINDING = {"|": 1, "&": 2, **dict.fromkeys(COMPARISONS, 4), "+": 5, "-": 5, "*": 6, "/": 6, "%in%": 7, ":": 8}
BINDING["^"] = 10
PREFIX_BINDING = {"!": 3, "-": 9, "+": 9}
CONSTANTS = {"TRUE": 1.0, "True": 1.0, "FALSE": 0.0, "False": 0.0}
PAPERS_FUNCTIONS = {"ln": "log", "min": "pmin", "max": "pmax"}  # in a formula, R's max() would span all rows


@dataclass(frozen=True)
class Name:
    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Constant:
    value: float | str
    is_logical: bool = field(default=False, compare=False)  # written as TRUE or FALSE

    def __str__(self) -> str:
        if self.is_logical:
            return "TRUE" if self.value else "FALSE"
        return repr(self.value) if isinstance(self.value, str) else f"{self.value:.15g}"


@dataclass(frozen=True)
class Call:
    """A function or an operator. A sum is one flat call to "+", its subtracted parts wrapped in "-"."""

    function: str
    arguments: tuple[Expression, ...] = ()
    keywords: tuple[tuple[str, Expression], ...] = ()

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


def parse_expression(text: str) -> Expression:
    parser = _Parser(text)
    expression = parser.expression()
    parser.expect("")
    return expression


def parse_equation(text: str) -> Expression:
    """A bare expression, or lines `name = expression` of which the last is `lp` and may use the others."""
    parser = _Parser(text, is_equation=True)
    lines: dict[str, Expression] = {}
    met: set[str] = set()
    if parser.peek(1) != "=":
        lines["lp"] = parser.expression()
    while "lp" not in lines:
        if parser.peek() == "":
            raise InputError("The last line of an equation must be 'lp = ...', the linear predictor.")
        name = parser.keyword()
        if name != "lp" and name in met:
            raise InputError(f"The equation defines {name!r} twice, or after it is used.")
        lines[name] = parser.expression()
        met.update([name, *names_in(lines[name])])
        parser.accept(";")
    parser.expect("")

    defined: dict[str, Expression] = {}
    extents: dict[str, tuple[int, int]] = {}
    for name, expression in lines.items():
        size, depth = _extent(expression, extents)
        extents[name] = size + 1, depth + 1  # with its brackets
        limits.refuse_above(limits.TERMS, size, "parts in the equation", "Simplify it.")
        limits.refuse_above(2 * limits.NESTING, depth, "levels of nesting in the equation", "Simplify it.")
        whole = _substituted(expression, defined)
        defined[name] = whole if name == "lp" else Call("(", (whole,))
    return defined["lp"]


def _extent(expression: Expression, defined: Mapping[str, tuple[int, int]]) -> tuple[int, int]:
    """How many parts, and how many levels, it will have once the definitions are substituted."""
    if isinstance(expression, Name):
        return defined.get(expression.name, (1, 1))
    if isinstance(expression, Constant) or not expression.arguments:
        return 1, 1
    sizes, depths = zip(*(_extent(part, defined) for part in expression.arguments), strict=True)
    return 1 + sum(sizes), 1 + max(depths)


def _substituted(expression: Expression, defined: Mapping[str, Expression]) -> Expression:
    if isinstance(expression, Call):
        arguments = tuple(_substituted(part, defined) for part in expression.arguments)
        function = PAPERS_FUNCTIONS.get(expression.function, expression.function)
        return Call(function, arguments, expression.keywords)
    return defined.get(expression.name, expression) if isinstance(expression, Name) else expression


def source(expression: Expression, before: int = 0, after: int = 0) -> str:
    """Text that parses back to the expression, between operators that bind as `before` and `after`.

    A tree that was not parsed may lack brackets that its meaning needs, and gains them.
    """
    match expression:
        case Name(name):
            return quote(name)
        case Constant(str(text)):
            return _enclosed(text, '"' if "'" in text and '"' not in text else "'")
        case Constant(is_logical=True):
            return str(expression)
        case Constant(value) if float(value) < 0:
            return source(Call("-", (Constant(-float(value)),)), before, after)
        case Constant(value):
            return repr(abs(float(value))).removesuffix(".0").replace("inf", "1e999")
        case Call(operator, (inside,)) if operator in PREFIX_BINDING:
            if after > PREFIX_BINDING[operator]:
                return f"({source(expression)})"
            return operator + source(inside, PREFIX_BINDING[operator], after)
        case Call(operator, (first, *others)) if operator in BINDING:
            binding = BINDING[operator]
            chains = operator not in ("+", "^", *COMPARISONS)  # (a * b) * c needs no brackets
            if binding <= before or after > binding or (after == binding and not chains):
                return f"({source(expression)})"
            texts = [source(first, before, binding)]
            for position, part in enumerate(others, 1):
                joint = operator if operator in "^:" else f" {operator} "
                if operator == "+" and is_call(part, "-"):
                    joint, part = " - ", part.arguments[0]
                following = after if position == len(others) else binding
                texts.append(joint + source(part, _right_binding(operator), following))
            return "".join(texts)
    assert isinstance(expression, Call)
    parts = [source(argument) for argument in expression.arguments]
    parts += [f"{quote(keyword)} = {source(value)}" for keyword, value in expression.keywords]
    return f"{expression.function.strip('(')}({', '.join(parts)})" if expression != DOT else "."


def _right_binding(operator: str) -> int:
    """A little less for "^", which alone groups from the right."""
    return BINDING[operator] - 1 if operator == "^" else BINDING[operator]


def is_call(expression: Expression, *functions: str) -> TypeGuard[Call]:
    return isinstance(expression, Call) and expression.function in functions


def bare(expression: Expression, *wrappers: str) -> Expression:
    """Without an outer I() or brackets, which source() puts back where they are needed."""
    while is_call(expression, "I", "(", *wrappers):
        expression = expression.arguments[0]
    return expression


def literal_of(expression: Expression) -> float | str | None:
    """The value of a number or of quoted text."""
    return expression.value if isinstance(expression, Constant) else number_of(expression)


def number_of(expression: Expression) -> float | None:
    """The value of a number as it is written, such as 3 or -0.5."""
    match expression:
        case Constant(float(value)):
            return value
        case Call("-", (Constant(float(value)),)):
            return -value
    return None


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
    return [text, *(_content(found) for found in tokens if found.lastgroup in ("name", "quoted"))]


def quote(name: str) -> str:
    """A column's name as a user would write it in a formula."""
    is_plain = re.fullmatch(rf"(?!\.\d){WORD}", name) and name not in (".", *CONSTANTS)
    return name if is_plain else _enclosed(name, "`")


def _enclosed(text: str, mark: str) -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark


def _content(found: re.Match[str]) -> str:
    """A token without its quotes. As in R, a backslash goes before a quote or a backslash inside them."""
    token = found[str(found.lastgroup)]
    if found.lastgroup in ("quoted", "text"):
        return re.sub(r"""\\([\\`'"])""", r"\1", token[1:-1])
    return SPELLINGS.get(token, token)


class _Parser:
    def __init__(self, text: str, is_equation: bool = False) -> None:
        self.text, self.is_equation = text, is_equation
        self.tokens = [(str(found.lastgroup), _content(found)) for found in TOKEN.finditer(text.rstrip())]
        self.tokens += [("symbol", "")] * 2
        self.position = 0

    def peek(self, ahead: int = 0) -> str | None:
        kind, token = self.tokens[self.position + ahead]
        return token if kind == "symbol" else None

    def accept(self, symbol: str) -> bool:
        if self.peek() != symbol:
            return False
        self.position += 1
        return True

    def expect(self, symbol: str) -> None:
        if not self.accept(symbol):
            raise self.surprise()

    def surprise(self) -> InputError:
        token = self.tokens[self.position][1]
        kind = "equation" if self.is_equation else "formula"
        example = "-2 + 0.03 * age + 0.4 * (sex == 'male')" if self.is_equation else "y ~ age + log(size)"
        return InputError(
            f"Cannot read the {kind} {self.text[:200]!r}: unexpected {repr(token) if token else 'end'}. "
            f"Write it as in R, such as {example}, with unusual column names in `backticks`."
        )

    def keyword(self) -> str:
        """Reads `name =`."""
        kind, name = self.tokens[self.position]
        if kind not in ("name", "quoted"):
            raise self.surprise()
        self.position += 1
        self.expect("=")
        return name

    def expression(self, binding: int = 0, depth: int = 0) -> Expression:
        left = self.operand(depth)
        while BINDING.get(operator := self.peek() or "", 0) > binding:
            depth += 1
            if operator in "+-":
                left = self.sum(left, depth)
            else:
                self.position += 1
                right = self.expression(_right_binding(operator), depth)
                left = Call(operator, (left, right))
                if operator in COMPARISONS and self.peek() in COMPARISONS:
                    raise InputError(f"Comparisons cannot be chained after {left}. Write (a < x) & (x < b).")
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
            return Constant(token)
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
        if token in CONSTANTS:
            return Constant(CONSTANTS[token], is_logical=True)
        return DOT if token == "." else Name(token)

    def call(self, function: str, depth: int) -> Call:
        arguments: list[Expression] = []
        keywords: list[tuple[str, Expression]] = []
        while not self.accept(")"):
            if arguments or keywords:
                self.expect(",")
            if self.peek(1) == "=":
                keywords.append((self.keyword(), self.expression(0, depth)))
            else:
                arguments.append(self.expression(0, depth))
        return Call(function, tuple(arguments), tuple(keywords))
