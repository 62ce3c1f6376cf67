"""CLoSD's tasks: reach, strike, sit and get up, carried out through DiP's text and targets."""
