-- Mistakes that an update script could make, one to a line.  test/t/081_upgrade.pl adds
-- each to the real script in turn, to see that its comparison notices.
DROP CAST (box2d AS planebox);
ALTER FUNCTION planemap_scan_geometry RESET jit;
