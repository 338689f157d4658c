"""The command line. Whatever goes wrong ends in one message and an exit code that cannot be taken for a verdict."""

import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from bundlescan.cli.commands import bundlescan
from bundlescan.cli.output import say
from bundlescan.errors import BundlescanError, UnavailableError, UsageError
from bundlescan.runtime.memory import is_out_of_memory, live_for_one_command

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    if arguments is None:
        live_for_one_command()
    sys.exit(_run(arguments))


def _run(arguments: Sequence[str] | None) -> int:
    try:
        return bundlescan.main(arguments, prog_name="bundlescan", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return UsageError.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "bundlescan"
        say(f"error: {error.format_message()} See `{command} --help`.")
        return UsageError.exit_code
    except BundlescanError as error:
        say(f"error: {error}")
        return error.exit_code
    except KeyboardInterrupt, click.Abort:
        say("interrupted")
        return INTERRUPTED
    except Exception as error:
        if os.environ.get("BUNDLESCAN_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
        say(f"error: {_describe(error)}")
        return UnavailableError.exit_code


def _describe(error: Exception) -> str:
    if is_out_of_memory(error):
        return "out of memory: allow the process more, or try --jobs 1"
    if isinstance(error, OSError):
        return str(error)
    return f"bundlescan failed with {error!r}. This is a bug; set BUNDLESCAN_DEBUG=1 to see where."
