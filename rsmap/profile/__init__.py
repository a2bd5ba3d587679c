"""Profiles: what is known before a scene is seen, and its file."""

from rsmap.profile.choose import BUNDLED, choose_profile
from rsmap.profile.file import load_profile, save_profile
from rsmap.profile.model import Group, Profile

__all__ = ["BUNDLED", "Group", "Profile", "choose_profile", "load_profile", "save_profile"]
