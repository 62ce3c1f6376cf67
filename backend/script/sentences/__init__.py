"""Reading free sentences as actions, and laying them out as a shot's beats and targets."""
