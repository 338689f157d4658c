"""The settings of npm, pnpm, Yarn and Bun, under npm's keys, in the order in which they count."""

from collections import ChainMap
from collections.abc import Mapping

from bundlescan.npm.settings import bun, pnpm, yarn
from bundlescan.npm.settings.layers import Layer, Value
from bundlescan.npm.settings.npmrc import environment_layer, file_layers
from bundlescan.npm.settings.places import Places
from bundlescan.npm.settings.pnpm import named_registry_key

__all__ = ["Places", "Value", "named_registry_key", "settings_at"]


def settings_at(places: Places) -> Mapping[str, Value]:
    """The settings of a manager that the project does not use come late: they fill in, but do not overrule."""
    managers = places.managers()
    environ = bun.with_dotenv(places) if "bun" in managers else places.environ
    project, user, *machine = file_layers(places, environ)
    variables = environment_layer(environ)
    berry = yarn.berry_layer(places)
    pnpm_variables, pnpm_workspace, pnpm_config, pnpm_auth = pnpm.layers(places)
    bun_variables, bun_project, bun_user = bun.layers(places, environ)

    def if_used(manager: str, layer: Layer) -> Layer:
        return layer if manager in managers else {}

    def unless_another_is_used(manager: str, layer: Layer) -> Layer:
        return layer if manager in managers or not managers else {}

    # Bun's token names no registry, so it belongs to the one that Bun would ask, whichever wins below.
    seen_by_bun = ChainMap(bun_variables, variables, bun_project, project, user, bun_user, *machine)
    is_for_bun = "bun" in managers or not managers or bool(bun_variables)
    return ChainMap(
        bun.token_layer(environ, seen_by_bun, "bun" in managers) if is_for_bun else {},
        unless_another_is_used("pnpm", pnpm_variables),
        pnpm_workspace,
        if_used("bun", bun_variables),
        variables,
        bun_variables,
        berry if yarn.has_berry_file(places) else {},
        unless_another_is_used("yarn", yarn.classic_variables(environ)),
        bun_project,
        if_used("pnpm", pnpm_config),
        project,
        yarn.classic_layer(places, places.folders),
        if_used("pnpm", pnpm_auth),
        berry if yarn.has_berry_variables(environ) else {},
        user,
        berry,
        yarn.classic_variables(environ),
        yarn.classic_layer(places, [places.home]),
        bun_user,
        pnpm_variables,
        pnpm_config,
        pnpm_auth,
        *machine,
    )
