"""Teaching the model an action from an Action or a BVH file."""
