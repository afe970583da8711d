SELECT map_version, current_setting('server_version_num')::int AS server_version FROM shardfold.catalog
