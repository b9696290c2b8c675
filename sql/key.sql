-- Region keys
\pset format unaligned

-- The layout is [x:22][z:22][y:20].
SELECT x, y, z, planekey_pack(x, y, z) AS key, to_hex(planekey_pack(x, y, z)) AS hex
  FROM (VALUES (0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (-1, 0, 0), (0, -1, 0), (0, 0, -1),
               (2097151, 524287, 2097151), (-2097152, -524288, -2097152)) cell(x, y, z);
SELECT * FROM planekey_unpack(-1);
SELECT planekey_unpack('-9223372036854775808'), planekey_unpack(9223372036854775807);
SELECT bool_and(planekey_pack(x, y, z) = key AND planekey_in_range(x, y, z)) AS round_trip
  FROM generate_series(1, 5000) i, hashint8extended(i, 1) key, planekey_unpack(key);

-- One past each end of each range
SELECT bool_or(planekey_in_range(x, y, z)) AS any_in_range
  FROM (VALUES (2097152, 0, 0), (-2097153, 0, 0), (0, 524288, 0), (0, -524289, 0),
               (0, 0, 2097152), (0, 0, -2097153), (-2147483648, 0, 2147483647)) cell(x, y, z);
SELECT planekey_pack(2097152, 0, 0);
\echo :SQLSTATE
SELECT planekey_pack(0, -524289, 0);
SELECT planekey_pack(0, 0, -2147483648);

-- Keys of items follow their definition.
SELECT bool_and(planekey(planeitem('w', x, y, z), cell, planeitem('w', 1e9 + 0.5, -77.25, 3)) =
                planekey_pack((floor(x / cell) - floor((1e9 + 0.5) / cell))::int,
                              (floor(y / cell) - floor(-77.25 / cell))::int,
                              (floor(z / cell) - floor(3 / cell))::int)) AS same
  FROM (SELECT 1e9 + hashint4(i) % 9000 / 10::float8, hashint4(-i) % 9000 / 10::float8, i - 500
          FROM generate_series(1, 1000) i) p(x, y, z),
       unnest('{0.1,1,16,1000}'::float8[]) cell;
SELECT planekey_unpack(planekey('w(0.5,-0.5,-1)')) AS rounds_down,
       planekey_unpack(planekey('w(17,15,0)', 16, 'w(15,17,0)')) AS between_cells,
       planekey_unpack(planekey('w(1e150,0,0)', origin => 'w(1e150,1,2)')) AS far_away,
       planekey_unpack(planekey('w(-1e-300,1e-300,0)', 1e100)) AS underflow,
       planekey_unpack(planekey('w(1,2,3)', origin => 'cave(1,1,1)')) AS other_plane;
SELECT planekey(NULL) IS NULL AS null_item, planekey_pack(1, NULL, 3) IS NULL AS null_cell,
       planekey('w(1,2,3)', NULL, NULL) = planekey_pack(1, 2, 3) AS null_options;

SELECT planekey('w(0,524288,0)');
SELECT planekey('w(4294967296,0,0)');
SELECT planekey('w(0,0,0)', 1, 'w(0,0,1e150)');
SELECT planekey('w(1e150,0,0)', 1e-300, 'w(1e150,0,0)');
SELECT planekey('w(0,0,0)', 0);
\echo :SQLSTATE
SELECT planekey('w(0,0,0)', -1);
SELECT planekey('w(0,0,0)', 'NaN');
SELECT planekey('w(0,0,0)', 'Infinity');
