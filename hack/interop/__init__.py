"""Install other people's servers, and test Switchboard against them."""
