"""The methods of `Memwit`, by subject. Each checks its arguments and calls one export."""
