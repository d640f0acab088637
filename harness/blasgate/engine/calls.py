"""Makes one watched call of the library, and tells what its errors mean."""

from typing import NamedTuple

from blasgate.backends.opencl import errors as opencl
from blasgate.engine.context import InvalidParameters, WorkerContext
from blasgate.engine.output import clear_output, read_output
from blasgate.errors import BlasgateError, describe_unexpected
from blasgate.libraries.interface import Call, Refused, Support
from blasgate.model.failure import CallFailed, Failure, excerpt
from blasgate.model.symptoms import Symptom
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Parameters
from blasgate_golden.routine import DataKind
from blasgate_golden.storage import operand_bytes

_SMALL_CALL_BYTES = 64 << 10


class Refusal(NamedTuple):
    code: str
    text: str
    is_deliberate: bool  # and not an accident in the library's own code

    def of_valid_call(self, case: Case, kernels: tuple[str, ...] = ()) -> Failure:
        return Failure(
            symptom=Symptom.REFUSES_WITH,
            detail=self.code,
            message=f"refuses a valid call with {self.text}",
            case=case.id,
            kernels=kernels,
            output=excerpt(read_output()),
        )


def raise_if_fatal(error: Exception) -> None:
    """Raises for an error that says nothing of the call's arguments."""
    if isinstance(error, MemoryError | BlasgateError | CallFailed):
        raise error
    refused = opencl.as_refusal(error)
    if refused and refused.code in opencl.OUT_OF_MEMORY:
        raise MemoryError(str(refused))
    if refused and refused.code in opencl.DOES_NOT_BUILD:
        # pyopencl puts the compiler's log into its exception, and C libraries print it.
        log = read_output() if refused is error else str(error)
        raise CallFailed(
            Failure(
                symptom=Symptom.REFUSES_WITH,
                detail=refused.code,
                message=f"its kernels do not build ({refused})",
                output=excerpt(log),
                does_not_build=True,
            )
        )


def _refusal(context: WorkerContext, error: Exception) -> Refusal:
    raise_if_fatal(error)
    if refused := opencl.as_refusal(error):
        return Refusal(refused.code, str(refused), is_deliberate=True)
    name = type(error).__name__  # of a library that is written in Python
    is_deliberate = isinstance(error, context.library.refusals)
    text = str(Refused(name, str(error))) if is_deliberate else describe_unexpected(error)
    return Refusal(name, text[:400], is_deliberate)


def parameters_for(context: WorkerContext, case: Case) -> Parameters | Failure:
    """Puts the case's overrides into effect, or tells why they cannot be."""
    try:
        return context.apply(case)
    except InvalidParameters as error:
        return Failure(symptom=Symptom.BREAKS_A_RULE, message=str(error), case=case.id)
    except Exception as error:
        if not (opencl.as_refusal(error) or isinstance(error, context.library.refusals)):
            raise
        return _refusal(context, error).of_valid_call(case)


def parameters_for_call(context: WorkerContext, case: Case) -> Parameters | Failure:
    """As `parameters_for`, for a case that is to be run. Its support may depend on them."""
    parameters = parameters_for(context, case)
    if isinstance(parameters, Failure) or context.library.support(case) is not Support.UNSUPPORTED:
        return parameters
    message = f"{context.library.name} does not support the call with these parameters"
    return Failure(symptom=Symptom.BREAKS_A_RULE, message=message, case=case.id)


def attempt(context: WorkerContext, call: Call) -> object:
    """Makes the call unwatched, and gives what it returns, or its Refusal."""
    try:
        return context.connection.bind(call)()
    except Exception as error:
        return _refusal(context, error)


def _is_small(call: Call) -> bool:
    """Whether a host library needs only milliseconds. More threads than cores may spin for long."""
    return not call.case.overrides and operand_bytes(call.placed) <= _SMALL_CALL_BYTES


def enqueue(context: WorkerContext, call: Call, data: DataKind) -> Refusal | None:
    """Makes the call under the tracer's eye, and does not wait for it."""
    context.breadcrumbs.start_call(data)
    clear_output()
    try:
        with context.backend.tracer.watching():
            if not callable(bound := context.connection.bind(call)):
                raise BlasgateError("the adapter's `bind` must return a function, and not call it")
            context.breadcrumbs.expect_return(is_soon=context.device.is_host and _is_small(call))
            try:
                bound()
            finally:
                context.breadcrumbs.expect_return(is_soon=False)
    except Exception as error:
        try:
            return _refusal(context, error)
        except Exception:
            context.backend.finish()  # its launches so far must not pass for the next call's
            raise
    return None
