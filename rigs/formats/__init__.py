"""Motion and body files: BVH, AMASS and SMPL models."""
