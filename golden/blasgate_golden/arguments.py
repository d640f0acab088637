"""The arguments of a call, as attributes with types."""

from typing import Any, Self

from blasgate_golden.precisions import Array


class Args:
    """A case's arguments. An instance has only those of its routine, and `vars` lists them."""

    # Options
    layout: str
    trans: str
    trans_a: str
    trans_b: str
    uplo: str
    side: str
    diag: str
    mode: str
    form: str

    # Dimensions and bands
    m: int
    n: int
    k: int
    channels: int
    height: int
    width: int
    kernels: int
    batch: int
    kl: int
    ku: int
    kd: int

    # A convolution's window
    kernel_h: int
    kernel_w: int
    pad_h: int
    pad_w: int
    stride_h: int
    stride_w: int
    dilation_h: int
    dilation_w: int

    # Scalars
    alpha: complex
    beta: complex
    cos: float
    sin: float
    bias: float

    # Where the operands lie in their buffers: see Routine.geometry
    a_off: int
    a_pad: int
    a_gap: int
    a_shared: int
    b_off: int
    b_pad: int
    b_gap: int
    b_shared: int
    c_off: int
    c_pad: int
    c_gap: int
    c_shared: int
    x_off: int
    x_inc: int
    x_gap: int
    x_shared: int
    y_off: int
    y_inc: int
    y_gap: int
    z_off: int
    z_inc: int
    result_off: int
    im_off: int
    col_off: int
    weights_off: int
    param_off: int
    s_off: int
    d1_off: int
    d2_off: int
    x1_off: int
    y1_off: int

    # How the case is run
    data: str
    data_in: str  # the one operand that gets the special data, if not all that suit it
    buffers: str
    usage: str
    loop: str
    api: str
    scale: int  # the results' binary exponent
    short: str  # the operand whose buffer lacks one element, if any
    seed: int

    def __init__(self, **values: Any) -> None:
        self.__dict__ = values

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        """Takes the dictionary over without a copy, which is quicker than keywords."""
        args = cls.__new__(cls)
        args.__dict__ = values
        return args

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Args) and vars(self) == vars(other)

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({values})"


class DenseArgs(Args):
    """What a reference works on: the arguments, and each operand as a dense array.

    In a listed batch, a scalar is an array that broadcasts over the members.
    """

    a: Array
    b: Array
    c: Array
    x: Array
    y: Array
    z: Array
    im: Array
    col: Array
    weights: Array
    param: Array
    d1: Array
    d2: Array
    x1: Array
    y1: Array

    older_netlib: bool = False  # see Contract

    # Routine.magnitude gets absolute values, and finds the original ones here.
    signed: "DenseArgs"
