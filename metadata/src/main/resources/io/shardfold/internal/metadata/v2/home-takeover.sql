CREATE FUNCTION shardfold.shardfold_take_over_nodes() RETURNS void
RETURN shardfold.admin_command('shardfold_take_over_nodes');
