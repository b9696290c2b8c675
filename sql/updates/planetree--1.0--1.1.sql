-- Complain if this script is sourced in psql, rather than through ALTER EXTENSION.
\echo Use "ALTER EXTENSION planetree UPDATE TO '1.1'" to load this file. \quit
