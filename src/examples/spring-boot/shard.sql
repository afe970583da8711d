-- Run once through the driver, after the nodes have been added with shardfold_add_node.
SELECT create_reference_table('priority');
SELECT create_distributed_table('customer', 'tenant_id');
SELECT create_distributed_table('ticket', 'tenant_id');
SELECT create_distributed_table('reply', 'tenant_id');
