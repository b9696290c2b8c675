-- A seeded game on the table "mob", played either by planemap_move() or by its UPDATE.
-- The setting twin.way says which.  Both must leave the same record.

CREATE FUNCTION move(ids bigint[], x float8[], y float8[], z float8[], tick bigint, stamps bool)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
	value text := 'planeitem(planeitem_plane(t.pos), m.x, m.y, m.z)';
	moved bigint;
BEGIN
	IF current_setting('twin.way') = 'planemap_move' THEN
		RETURN planemap_move(ids, x, y, z, stamp => CASE WHEN stamps THEN tick END,
							 at => tick, duration => 1, keep => 100);
	END IF;
	IF pg_typeof((NULL::mob).pos) = 'planemotion'::regtype THEN
		value := 'planemotion_record(t.pos, $5, planeitem(planemotion_plane(t.pos), m.x, m.y, m.z), 1, 100)';
	END IF;
	EXECUTE format('UPDATE mob t SET pos = %s %s
					  FROM (SELECT * FROM unnest($1, $2, $3, $4) u (id, x, y, z) ORDER BY id OFFSET 0) m
					 WHERE t.id = m.id AND t.pos IS NOT NULL',
				   value, CASE WHEN stamps THEN ', tick = $5' END)
	  USING ids, x, y, z, tick;
	GET DIAGNOSTICS moved = ROW_COUNT;
	RETURN moved;
END $$;

-- Move a share of the ids, in no order.  Some are unknown, or too large for their column.
CREATE FUNCTION move_some(share float8, tick bigint) RETURNS bigint LANGUAGE sql AS $$
	SELECT move(array_agg(id), array_agg(round(random() * 100)), array_agg(round(random() * 100)),
				array_agg(-0.0::float8), tick, random() < 0.7)
	  FROM (SELECT id FROM (SELECT generate_series(-3, 130)
							UNION ALL VALUES (65537), (4294967298), (-4294967293)) ids (id)
			 WHERE random() < share ORDER BY random()) chosen
$$;

-- One round.  It returns what the calls returned, or their error.
CREATE FUNCTION play(round int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	result text;
	detail text;
BEGIN
	PERFORM setseed(round / 100.0);
	CASE round % 6
	WHEN 0 THEN
		result := move_some(1, round);
	WHEN 1 THEN
		result := move_some(0.04, round);
	WHEN 2 THEN
		SELECT move_some(0.3, round) || ' and ' || move_some(0.3, round) INTO result;
	WHEN 3 THEN
		BEGIN
			result := move_some(0.5, round);
			RAISE SQLSTATE 'UNDO1';
		EXCEPTION WHEN SQLSTATE 'UNDO1' THEN
			result := result || ' undone, and ' || move_some(0.1, round);
		END;
	WHEN 4 THEN
		-- The outer statement goes on seeing the rows as they were.
		SELECT move_some(0.4, round) || ' beside ' || (SELECT md5(string_agg(pos::text, '' ORDER BY id, pos::text)) FROM mob)
		  INTO result;
	ELSE
		result := move_some(0, round);
	END CASE;
	SET CONSTRAINTS ALL IMMEDIATE;
	RETURN 'moved ' || result;
EXCEPTION WHEN OTHERS THEN
	GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
	RETURN concat_ws(' ', 'error', SQLSTATE, SQLERRM, detail);
END $$;

-- Where a row starts.  A seventh have no position.
CREATE FUNCTION place(id int) RETURNS planeitem LANGUAGE sql IMMUTABLE AS $$
	SELECT CASE WHEN id % 7 <> 0 THEN planeitem(repeat('w', 1 + id % 3 * 5), id % 100, id * 37 % 100) END
$$;

-- Triggers write here.  A row trigger also says whether the map has its row in a box.
CREATE UNLOGGED TABLE log (n serial, entry text);
GRANT ALL ON log, log_n_seq TO PUBLIC;

CREATE FUNCTION log_row() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	INSERT INTO log (entry) VALUES (concat_ws(' ', TG_NAME, TG_TABLE_NAME, TG_OP, OLD, NEW,
		planemap_ids_at(0, 'w', '(0,0),(30,30)') @> ARRAY[NEW.id::bigint]));
	RETURN NEW;
END $$;

CREATE FUNCTION log_statement() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	INSERT INTO log (entry) SELECT concat_ws(' ', TG_NAME, TG_TABLE_NAME, md5(string_agg(t::text, '' ORDER BY t::text))) FROM mob t;
	RETURN NULL;
END $$;

CREATE FUNCTION log_transition() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	INSERT INTO log (entry) VALUES (concat_ws(' ', TG_NAME, ARRAY(SELECT o::text FROM old_rows o),
											  ARRAY(SELECT n::text FROM new_rows n)));
	RETURN NULL;
END $$;
