"""A family's printed equation, which is Python, as the calculator's trees. It is parsed and never run."""

import ast
from collections.abc import Iterator, Mapping
from typing import Any

from honestfit.models.profiles import refusal

Tree = Any  # a number, or a list of an operation and its arguments

OPERATORS = {ast.Add: "+", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}


def as_steps(heading: str, lines: list[str]) -> dict[str, Any]:
    """Assignments in order, with any loop written out, and then the outputs that the heading ends with."""
    outputs = ast.parse(f"[{heading.rpartition(': ')[2]}]", mode="eval").body
    assert isinstance(outputs, ast.List)
    return {
        "steps": list(_steps(ast.parse("\n".join(lines)).body, {})),
        "outputs": [_tree(output, {}) for output in outputs.elts],
    }


def _steps(statements: list[ast.stmt], tables: dict[str, Any]) -> Iterator[tuple[str, Tree]]:
    """`tables` are the lists of numbers met so far, and the row that a loop has come to."""
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(name)], ast.List() as table):
                tables[name] = ast.literal_eval(table)
            case ast.Assign([ast.Name(name)], value):
                yield name, _tree(value, tables)
            case ast.For(ast.Name(name), ast.Name(listed), body):
                for row in tables[listed]:
                    yield from _steps(body, tables | {name: row})
            case _:
                raise refusal("calculator", f"the page cannot compute {ast.unparse(statement)!r}")


def _tree(node: ast.expr, tables: Mapping[str, Any]) -> Tree:
    match node:
        case ast.Constant(int() | float() as number):
            return number
        case ast.Name(name):
            return ["name", name]
        case ast.Subscript(ast.Name(name), ast.Constant(position)):
            return tables[name][position]
        case ast.UnaryOp(ast.USub(), inside):
            return ["-", _tree(inside, tables)]
        case ast.BinOp(left, ast.Sub(), right):
            return ["+", _tree(left, tables), ["-", _tree(right, tables)]]
        case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
            return [OPERATORS[type(operator)], _tree(left, tables), _tree(right, tables)]
        case ast.Call(ast.Name("exp" | "log" | "pmin" | "pmax" as function), arguments):
            return [function, *(_tree(argument, tables) for argument in arguments)]
    raise refusal("calculator", f"the page cannot compute {ast.unparse(node)!r}")
