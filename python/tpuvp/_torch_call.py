"""A call of a PyTorch module, as ONNX with flat lists of inputs and outputs."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray
from torch.utils import _pytree as pytree

from tpuvp._errors import Error, InputError

_SCOPES = "pkg.torch.onnx.name_scopes"


class _Structure:
    """Nested tuples, lists, dictionaries and the like, without their tensors."""

    def __init__(self, tree: Any) -> None:
        leaves, self._spec = pytree.tree_flatten(tree)
        self.others = {n: x for n, x in enumerate(leaves) if not isinstance(x, torch.Tensor)}

    def filled(self, tensors: Sequence[Any]) -> Any:
        leaves = list(tensors)
        for place, other in self.others.items():
            leaves.insert(place, other)
        return pytree.tree_unflatten(leaves, self._spec)


def _tensors_in(tree: Any) -> tuple[torch.Tensor, ...]:
    return tuple(x for x in pytree.tree_leaves(tree) if isinstance(x, torch.Tensor))


class _Flat(torch.nn.Module):  # type: ignore[misc]
    """The exporter drops or refuses inputs and outputs that are not tensors."""

    def __init__(self, module: torch.nn.Module, arguments: _Structure) -> None:
        super().__init__()
        self.training = module.training
        self.module = module
        self.arguments = arguments
        # The exporter undoes assignments to attributes, but cannot see into a closure.
        traced: list[_Structure] = []
        self.note_outputs, self.outputs = traced.append, traced.pop

    def forward(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        outputs = self.module(*self.arguments.filled(tensors))
        self.note_outputs(_Structure(outputs))
        return _tensors_in(outputs)


class TorchCall:
    def __init__(self, module: torch.nn.Module, arguments: Sequence[Any]) -> None:
        self._tensors = _tensors_in(arguments)
        flat = _Flat(module, _Structure(tuple(arguments)))
        self._program = _exported(flat, self._tensors)
        self._outputs: _Structure = flat.outputs()
        for other in self._outputs.others.values():
            if not isinstance(other, None | bool | int | float | str):
                raise InputError(
                    f"the module returns a {type(other).__name__}; return tensors in tuples, lists "
                    "or dictionaries (for a transformers model, set use_cache=False)"
                )
        for node in list(self._program.model.graph.all_nodes()):
            scopes = node.metadata_props.get(_SCOPES, "")
            node.metadata_props[_SCOPES] = scopes.replace("'module'", "''").replace("'module.", "'")
            _align_corners_by_sizes(node)

    def save(self, path: Path) -> None:
        self._program.save(path, external_data=True)

    def arrays(self) -> tuple[NDArray[Any], ...]:
        return tuple(_array_of(tensor) for tensor in self._tensors)

    def structure_of(self, results: Sequence[NDArray[Any]]) -> Any:
        return self._outputs.filled(results)


def _exported(module: torch.nn.Module, tensors: tuple[torch.Tensor, ...]) -> Any:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)
            # The optimiser of onnxscript 0.5 gets ResNet's batch norms wrong.
            return torch.onnx.export(module, tensors, dynamo=True, optimize=False, verbose=False)
    except ModuleNotFoundError as error:
        raise Error(f"a PyTorch module needs {error.name}; install tpuvp[torch]") from error
    except torch.onnx.OnnxExporterError as error:
        advice = "; it is in training mode, so try model.eval()" if module.training else ""
        cause = error.__cause__ or error
        raise InputError(f"PyTorch cannot export the module{advice}: {cause}") from error


def _align_corners_by_sizes(node: Any) -> None:
    """Given scales, ONNX aligns the corner of the fractional size, and PyTorch of the whole one."""
    placement = node.attributes.get("coordinate_transformation_mode")
    if node.op_type != "Resize" or placement is None or placement.value != "align_corners":
        return
    from onnxscript import ir  # The exporter has said so if it is missing.

    shape = list(node.outputs[0].shape)
    axes = node.attributes.get("axes")
    sizes = shape if axes is None else [shape[axis] for axis in axes.value]
    constant = ir.node("Constant", [], {"value_ints": sizes})
    inputs = [node.inputs[0], None, None, constant.outputs[0]]
    sized = ir.node("Resize", inputs, dict(node.attributes), name=node.name)
    sized.metadata_props.update(node.metadata_props)
    ir.convenience.replace_nodes_and_values(
        node.graph, node, [node], [constant, sized], node.outputs, sized.outputs
    )


def _array_of(tensor: torch.Tensor) -> NDArray[Any]:
    # NumPy has no bf16 or fp8, and float32 holds all their values.
    is_narrow = tensor.is_floating_point() and tensor.element_size() < 4
    array: NDArray[Any] = (tensor.float() if is_narrow else tensor).numpy(force=True)
    return array
