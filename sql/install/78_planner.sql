-- Planner support for the further clauses that a map serves
-- New in 1.1.

-- planemotion_at() needs none, since a map serves it only inside one of the others.
ALTER FUNCTION planeitem_contact SUPPORT planeitem_support;
ALTER FUNCTION planemotion_plane SUPPORT planeitem_support;
ALTER FUNCTION planeshape_contains SUPPORT planeitem_support;
ALTER FUNCTION planeshape_distance SUPPORT planeitem_support;

ALTER FUNCTION planemap_inside SUPPORT planemap_support;
ALTER FUNCTION planemap_containing SUPPORT planemap_support;
ALTER FUNCTION planemap_shot SUPPORT planemap_support;
