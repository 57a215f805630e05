"""A provider's failure in plain words, and whether trying again can help."""

from pydantic_ai import exceptions as errors

from sayso.providers.endpoints import Endpoint

_PASSING = (
    TimeoutError,
    errors.ModelConnectionError,
    errors.ModelRateLimitError,
    errors.ModelServerError,
    errors.ModelUnavailableError,
)
_QUOTED_CHARACTERS = 200

# Over twice what a full request's widest vectors take.
LONGEST_ANSWER_BYTES = 32 * 2**20


class AnswerTooLong(Exception):
    """A provider's library may wrap it in errors of its own."""


def is_passing(error: Exception) -> bool:
    return isinstance(error, _PASSING)


def explained(error: Exception, endpoint: Endpoint) -> str:
    """No message holds the key, or what was asked or answered, since warnings are logged."""
    name, setting = endpoint.name, endpoint.purpose
    if _is_too_long(error):
        return (
            f"{name} sent an answer of over {LONGEST_ANSWER_BYTES // 2**20} MiB, which was "
            f"dropped. Check {setting}_url."
        )
    match error:
        # The second is how Groq says that a spend limit was reached.
        case (
            errors.ModelQuotaExceededError()
            | errors.ModelHTTPError(provider_error_code="blocked_api_access")
        ):
            return (
                f"The account for {name} has used up its quota or credit. Check its plan and "
                "billing with the provider."
            )
        case errors.ModelRateLimitError():
            return f"{name} is over its rate limit. Try again later, or raise the account's limit."
        case errors.ModelAuthenticationError():
            problem = "refused the key" if endpoint.key else "needs a key"
            return f"{name} {problem}. Save a valid one: `sayso config set {endpoint.key_setting}`."
        case errors.ModelNotFoundError():
            pull = f", or run `ollama pull {endpoint.model}`" * (endpoint.provider == "ollama")
            return (
                f"{endpoint.url} does not know {name}. Check the settings {setting} and "
                f"{setting}_url{pull}."
            )
        # The second is llama.cpp's.
        case (
            errors.ModelContextWindowExceededError()
            | errors.ModelHTTPError(provider_error_type="exceed_context_size_error")
        ):
            return f"The text is too long for {name}. Choose a model with a longer context."
        case TimeoutError() | errors.ModelTimeoutError():
            return (
                f"{name} did not answer within {endpoint.timeout:g} seconds. If it is only slow, "
                "raise the setting provider_timeout."
            )
        case errors.ModelConnectionError():
            return (
                f"No answer came from {endpoint.url} for {name}. Check the address, the network, "
                "and that the server is running."
            )
        case errors.ModelHTTPError() if is_passing(error):
            return f"{name} is not working just now (HTTP {error.status_code}). Try again later."
        case errors.ModelHTTPError():
            said = _said(error.body).replace(endpoint.key or "\0", "(key)")[:_QUOTED_CHARACTERS]
            return f"{name} refused the request (HTTP {error.status_code}){said and ': '}{said}"
        case errors.OutputTokenLimitExceeded():
            return f"{name} reached its limit of tokens before it had finished its answer."
        case errors.ContentFilterError():
            return f"The content filter of {name} withheld the answer."
    return (
        f"{name} did not answer in the form that was asked for ({type(error).__name__}). "
        f"Check {setting}_url, or choose a more capable model."
    )


def _is_too_long(error: BaseException | None) -> bool:
    return error is not None and (isinstance(error, AnswerTooLong) or _is_too_long(error.__cause__))


def _said(body: object) -> str:
    """Return only the provider's sentence: the rest of an error's body may repeat the request."""
    if isinstance(body, dict):
        message = body.get("message")
        return " ".join(message.split()) if isinstance(message, str) else _said(body.get("error"))
    return ""
