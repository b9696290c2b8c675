-- Mistakes that an update script could make, one to a line.  test/t/081_upgrade.pl adds
-- each to the real script in turn, to see that its comparison notices.
DROP FUNCTION planekey_in_range;
ALTER EXTENSION planetree DROP FUNCTION planekey_in_range;
ALTER FUNCTION planeitem_y PARALLEL UNSAFE;
ALTER OPERATOR <@ (planeitem, planebox) SET (RESTRICT = NONE);
ALTER EVENT TRIGGER planetree_ddl_end ENABLE;
COMMENT ON TYPE planebox IS 'a box';
REVOKE SELECT ON planemaps FROM PUBLIC;
