"""Roles, their prompts, and the engines that play them."""
