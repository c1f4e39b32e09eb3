"""Runs JAX functions, PyTorch modules and firmware on tpuvp's models of TPU-class chips."""

from tpuvp._api import Result, export, run
from tpuvp._errors import Error, InputError, ProgramError

__all__ = ["Error", "InputError", "ProgramError", "Result", "export", "run"]
