"""Read a project's GitHub workflows, for the commands, versions, variables and servers of its tests."""
