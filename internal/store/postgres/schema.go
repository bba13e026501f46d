package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// migrations lead from each version of the schema to the next. They are only ever added to.
var migrations = []string{`
	CREATE TABLE cfy_go_records (key bytea PRIMARY KEY, data bytea NOT NULL) WITH (fillfactor = 70);
	-- Records are encrypted, and would not shrink.
	ALTER TABLE cfy_go_records ALTER data SET STORAGE EXTERNAL;
	CREATE TABLE cfy_go_members (
		id text PRIMARY KEY,
		name text NOT NULL,
		expires timestamptz NOT NULL,
		retiring boolean NOT NULL,
		commits bigint NOT NULL DEFAULT 0
	);
	CREATE TABLE cfy_go_restores (at timestamptz NOT NULL DEFAULT now())`,
}

const selectVersion = `SELECT coalesce(max(version), 0) FROM cfy_go_schema`

func checkVersion(version int) error {
	if version > len(migrations) {
		return fmt.Errorf("its schema has version %d and this release knows %d: use a newer release",
			version, len(migrations))
	}
	return nil
}

func migrate(ctx context.Context, pool *pgxpool.Pool) error {
	return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `
			SELECT pg_advisory_xact_lock(hashtext('cfy_go_schema'), hashtext(current_schema()));
			CREATE TABLE IF NOT EXISTS cfy_go_schema (version integer PRIMARY KEY)`); err != nil {
			return err
		}
		var version int
		if err := tx.QueryRow(ctx, selectVersion).Scan(&version); err != nil {
			return err
		}
		if err := checkVersion(version); err != nil {
			return err
		}
		for ; version < len(migrations); version++ {
			migration := fmt.Sprintf("%s; INSERT INTO cfy_go_schema VALUES (%d)", migrations[version], version+1)
			if _, err := tx.Exec(ctx, migration); err != nil {
				return fmt.Errorf("migrating to schema %d: %w", version+1, err)
			}
		}
		return nil
	})
}
