"""Any humanoid armature as a body: its bone map, its controls, and the default character."""
