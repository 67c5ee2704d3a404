"""A hint that Numba does not offer, for kernels that follow more streams of memory than the processor can foresee."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """In a kernel, ``prefetch(array, index)`` starts to load that element. An index past the end is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        options = [cgutils.int32_t(value) for value in (0, 3, 1)]  # To read, into the nearest cache, as data.
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(option.type for option in options)])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind), [address, *options])

    return numba.void(array, index), generate
