"""`api.txt` has every public name of the package. Lines may be added to it, and never changed or removed."""

import ast
import inspect
import re
from pathlib import Path

import melwright

SNAPSHOT = Path(__file__).parents[1] / "api.txt"


def signature(function):
    """Without annotations, which each version of Python and NumPy prints in its own way."""
    found = inspect.signature(function)
    bare = [parameter.replace(annotation=parameter.empty) for parameter in found.parameters.values()]
    return str(found.replace(parameters=bare, return_annotation=found.empty))


def declarations():
    for name in melwright.__all__:
        value = getattr(melwright, name)
        if not inspect.isclass(value):
            yield name + signature(value)
        elif issubclass(value, Exception):
            yield f"{name} is {', '.join(base.__name__ for base in value.__bases__)}"
        else:
            yield name + signature(value)
            inherited = dir(tuple) if issubclass(value, tuple) else []
            for member in sorted({*dir(value), *getattr(value, "__dataclass_fields__", ())} - {*inherited}):
                found = getattr(value, member, None)
                if not member.startswith("_"):
                    yield f"{name}.{member}{signature(found) if callable(found) else ''}"
    # From its text, since importing it needs Ray.
    for node in ast.parse(Path(melwright.__file__).with_name("corpus.py").read_text()).body:
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            yield f"corpus.{node.name}({re.sub(r': [^,=]+', '', ast.unparse(node.args))})"


def test_the_api_is_that_of_the_snapshot(tmp_path):
    (tmp_path / "api.txt").write_text("\n".join(declarations()) + "\n")
    assert list(declarations()) == SNAPSHOT.read_text().splitlines(), f"for additions, copy {tmp_path}/api.txt"
