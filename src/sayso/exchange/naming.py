"""Naming files as documents."""

from pathlib import Path

from sayso.api.uploads import stored_path
from sayso.exchange.walking import is_repository
from sayso.repository import project_at


class Names:
    """Gives each file the `path` of its document.

    In a repository that is the same from every clone. It starts with the repository's short name
    in its own project, and with its whole name elsewhere, where two can be called `api`.
    """

    def __init__(self, project: str | None) -> None:
        self._project = project
        self.folders: dict[Path, str] = {}

    def of_file(self, file: Path) -> str:
        return self.of_folder(file.parent) + stored_path(file.name)

    def of_folder(self, folder: Path) -> str:
        """The result ends with a slash."""
        if folder not in self.folders:
            if is_repository(folder) and (repository := project_at(folder)):
                name = repository.rpartition("/")[2] if repository == self._project else repository
            else:
                name = folder.as_posix() if folder == folder.parent else self.of_file(folder)
            self.folders[folder] = f"{name.rstrip('/')}/"
        return self.folders[folder]
