"""Erase one id from a workspace, and keep it out of later imports."""
