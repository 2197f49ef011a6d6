"""Watching the frameworks while the user's function runs. Only that thread is watched, and no value changes."""

import contextlib
import functools
import inspect
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from . import arithmetic, calls
from .operations import Operation
from .tape import LIBRARIES, Found, Step, Tape, Unfollowed, as_array, loaded, users_line

Function = Callable[..., Any]
# The replaced functions are shared by all threads, so traces take turns.
turn = threading.RLock()
local = threading.local()


def active_tape() -> Tape | None:
    tape = getattr(local, "tape", None)
    return None if tape is None or tape.is_paused else tape


@contextlib.contextmanager
def paused(tape: Tape) -> Iterator[None]:
    tape.is_paused = True
    try:
        yield
    finally:
        tape.is_paused = False


def plain(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(plain, value))
    return value.view(np.ndarray) if isinstance(value, Watched) else value


def watched(value: Any) -> Any:
    is_of_numbers = type(value) is np.ndarray or isinstance(value, np.generic)
    return np.asarray(value).view(Watched) if is_of_numbers and value.dtype.kind in "fc" else value


def observe(framework: str, name: str, function: Function, args: tuple, options: dict[str, Any]) -> Any:
    def run() -> Any:
        return function(*plain(args), **{key: plain(value) for key, value in options.items()})

    tape = active_tape()
    if tape is None:
        return run()
    with paused(tape):
        operation = Operation(tape, framework, name, args, options)
        result = run()
        operation.finish(args[0] if name == "__setitem__" else result)
    return watched(result)


class Watched(np.ndarray):
    """An array that shows the tape what NumPy does with it."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **options: Any) -> Any:
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        return observe("NumPy", name, getattr(ufunc, method), args, options)

    def __array_function__(self, function: Function, types: Any, args: Any, options: Any) -> Any:
        return observe("NumPy", function.__name__, function, args, options)

    def __getitem__(self, key: Any) -> Any:
        return observe("NumPy", "__getitem__", np.ndarray.__getitem__, (self, key), {})

    def __setitem__(self, key: Any, value: Any) -> None:
        observe("NumPy", "__setitem__", np.ndarray.__setitem__, (self, key, value), {})

    def __iter__(self) -> Iterator[Any]:
        # Recording each element would take for ever, and no recipe follows a loop.
        return iter(plain(self))


def watched_method(name: str) -> Function:
    return lambda *args, **options: observe("NumPy", name, getattr(np.ndarray, name), args, options)


for method_name in "mean", "std", "var", "min", "max", "sum", "clip", "dot":
    setattr(Watched, method_name, watched_method(method_name))


def as_step(shown: str, function: Function, describe: Callable[[dict[str, Any], Found | None], Step]) -> Function:
    """`function`, recorded as the step that `describe` makes of its other arguments."""

    @functools.wraps(function)
    def recorded(*args: Any, **options: Any) -> Any:
        tape = active_tape()
        if tape is None:
            return function(*args, **options)
        with paused(tape):
            args, options = plain(args), {key: plain(value) for key, value in options.items()}
            arguments = calls.given_arguments(function, args, options)
            audio, found = next(((key, it) for key in arguments if (it := tape.find(arguments[key]))), (None, None))
            result = function(*args, **options)
            record_call(
                tape,
                shown,
                result,
                found,
                lambda: describe({key: arguments[key] for key in arguments if key != audio}, found),
            )
        return watched(result)

    return recorded


def record_call(tape: Tape, shown: str, result: Any, found: Found | None, describe: Callable[[], Step]) -> None:
    values = as_array(result[0] if isinstance(result, tuple) else result)
    if values is None:
        return
    if shown == calls.MATRIX:
        return tape.matrices.append((values, describe()))
    if found is None or found.node.lost:
        return tape.lose(values, (found and found.node.lost) or tape.unseen())
    try:
        step = describe()
        is_framed = found.node.is_framed or not step["call"].endswith(calls.UNFRAMED)
        is_time_last = found.is_time_last if found.node.is_framed else calls.is_time_last(step["call"])
        node = arithmetic.whole(found.node).then(step, is_framed=is_framed)
        tape.record(node, values, is_time_last, shown, found.time_axis is None)
    except Unfollowed as why:
        tape.lose(values, f"{shown}{users_line()}: {why}")


def keeping_watched(function: Function) -> Function:
    """For the conversions that would give a plain array."""

    @functools.wraps(function)
    def converted(*args: Any, **options: Any) -> Any:
        result = function(*args, **options)
        is_users = active_tape() and sys._getframe(1).f_globals.get("__name__", "").partition(".")[0] not in LIBRARIES
        return watched(result) if is_users else result

    return converted


def replace(stack: contextlib.ExitStack, owner: Any, name: str, replacement: Function) -> None:
    stack.callback(setattr, owner, name, getattr(owner, name))
    setattr(owner, name, replacement)


def closure_cells(traced: Function) -> list[Any]:
    """The cells of a function, and of the functions that those hold."""
    cells: dict[int, Any] = {}
    waiting = [traced]
    while waiting:
        for cell in getattr(waiting.pop(), "__closure__", None) or ():
            # A cell that is still empty has no contents to ask for.
            with contextlib.suppress(ValueError):
                if id(cell) not in cells and inspect.isfunction(cell.cell_contents):
                    cells[id(cell)] = cell
                    waiting.append(cell.cell_contents)
    return list(cells.values())


def watch_calls(stack: contextlib.ExitStack, traced: Function) -> None:
    """Replaces each function in every module and closure, as `from librosa import stft` makes a name of its own."""
    replacements = {
        id(function): as_step(call, function, functools.partial(calls.step_of_function, call))
        for call, function in calls.functions()
    }
    for module in list(sys.modules.values()):
        for name, value in list(getattr(module, "__dict__", {}).items()):
            if id(value) in replacements:
                replace(stack, module, name, replacements[id(value)])
    for cell in closure_cells(traced):
        if id(cell.cell_contents) in replacements:
            replace(stack, cell, "cell_contents", replacements[id(cell.cell_contents)])
    for name in "array", "asarray", "ascontiguousarray":
        replace(stack, np, name, keeping_watched(getattr(np, name)))


def watch_torch(stack: contextlib.ExitStack, torch: Any) -> None:
    stft = as_step("torch.stft", torch.stft, lambda arguments, _: calls.step_of_torch_stft(arguments))

    class Watcher(torch.overrides.TorchFunctionMode):  # type: ignore[name-defined]
        def __torch_function__(self, function: Function, types: Any, args: tuple = (), options: Any = None) -> Any:
            if function is torch.stft:
                return stft(*args, **options or {})
            name = getattr(function, "__name__", "")
            # A property comes as its getter, and `shape` is asked for far too often to look its tensor up.
            name = function.__self__.__name__ if name == "__get__" else name  # type: ignore[attr-defined]
            if name in ("shape", "dtype", "device", "ndim", "size", "dim", "__len__", "__array__"):
                return function(*args, **options or {})
            return observe("PyTorch", name, function, args, options or {})

    stack.enter_context(Watcher())
    for name, read in calls.TRANSFORMS.items() if loaded("torchaudio") else ():
        call, transform = f"torchaudio.transforms.{name}", getattr(loaded("torchaudio").transforms, name)

        def describe(arguments: dict[str, Any], _: object, call: str = call, read: Function = read) -> Step:
            return {"call": call, **read(arguments["self"])}

        replace(stack, transform, "forward", as_step(call, transform.forward, describe))


def watch_tensorflow(stack: contextlib.ExitStack, tf: Any) -> None:
    from tensorflow.python.framework import op_callbacks

    def ran(operator: str, inputs: Any, attributes: tuple, outputs: Any, *_: Any, **__: Any) -> None:
        if (tape := active_tape()) and outputs:
            with paused(tape):
                options = dict(zip(attributes[::2], attributes[1::2], strict=True))
                if operator == "StridedSlice":
                    operator, inputs, options = "getitem", (inputs[0], slices_of(inputs[1:], options)), {}
                Operation(tape, "TensorFlow", operator, inputs, options).finish(outputs[0])

    stack.callback(tf.config.run_functions_eagerly, tf.config.functions_run_eagerly())
    tf.config.run_functions_eagerly(True)
    op_callbacks.add_op_callback(ran)
    stack.callback(op_callbacks.remove_op_callback, ran)
    eager_base: Any = type(tf.constant(0)).__mro__[1]
    replace(stack, eager_base, "numpy", keeping_watched(eager_base.numpy))


def slices_of(bounds: Any, masks: dict[str, Any]) -> tuple:
    """What was written in the brackets, from the begins, ends and steps of TensorFlow's `StridedSlice`."""

    def entry(index: int, begin: int, end: int, step: int) -> Any:
        def has(mask: str) -> bool:
            return bool(masks.get(mask + "_mask", 0) >> index & 1)

        if has("ellipsis") or has("new_axis"):
            return Ellipsis if has("ellipsis") else None
        return (
            begin if has("shrink_axis") else slice(None if has("begin") else begin, None if has("end") else end, step)
        )

    numbers = zip(*(np.asarray(operand).tolist() for operand in bounds), strict=True)
    return tuple(entry(index, *triple) for index, triple in enumerate(numbers))


@contextlib.contextmanager
def watching(tape: Tape, traced: Function) -> Iterator[None]:
    with turn, contextlib.ExitStack() as stack:
        watch_calls(stack, traced)
        if torch := loaded("torch"):
            watch_torch(stack, torch)
        if tf := loaded("tensorflow"):
            watch_tensorflow(stack, tf)
        stack.callback(setattr, local, "tape", None)
        local.tape = tape
        yield
