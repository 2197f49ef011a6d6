"""The module that Rust provides. Only this package calls it, and the public classes state the types."""

from typing import Any

def __getattr__(name: str) -> Any: ...
