-- Complain if this script is sourced in psql, rather than through CREATE EXTENSION.
\echo Use "CREATE EXTENSION planetree" to load this file. \quit

