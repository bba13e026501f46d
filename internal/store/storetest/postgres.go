package storetest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

// nobody runs the server for root, whom PostgreSQL refuses.
const nobody = 65534

// Postgres is a real server on loopback, with synchronous commits.
type Postgres struct {
	t        testing.TB
	programs string
	dir      string
	port     int
}

// StartPostgres runs one until the test ends. Its programs must be on PATH, or where Debian puts them.
func StartPostgres(t testing.TB) *Postgres {
	control, err := exec.LookPath("pg_ctl")
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/pg_ctl"); err != nil && len(debian) > 0 {
		control, err = debian[len(debian)-1], nil
	}
	p := &Postgres{t: t, programs: filepath.Dir(control), port: FreePort(t)}
	p.check(err)
	p.dir, err = os.MkdirTemp("", "postgres")
	p.check(err)
	if os.Getuid() == 0 {
		p.check(os.Chown(p.dir, nobody, nobody))
	}
	t.Cleanup(func() {
		_ = p.run("pg_ctl", "stop", "--mode=immediate") // the test may have stopped it
		p.check(os.RemoveAll(p.dir))
	})
	p.check(p.run("initdb", "--username=postgres", "--auth=trust", "--no-sync", "--no-locale"))
	p.Start()
	return p
}

// FreePort returns one that nothing on loopback listens on.
func FreePort(t testing.TB) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func (p *Postgres) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *Postgres) run(program string, args ...string) error {
	command := exec.Command(filepath.Join(p.programs, program), append(args, "--pgdata", filepath.Join(p.dir, "data"))...)
	command.Dir = p.dir
	if os.Getuid() == 0 {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	if out, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}

// Start returns once the server answers.
func (p *Postgres) Start() {
	p.check(
		p.run("pg_ctl", "start", "--log=log", fmt.Sprintf("--options=-h 127.0.0.1 -p %d -k %s -c jit=off", p.port, p.dir)))
}

// Crash ends the server with no shutdown, so that the next start must recover.
func (p *Postgres) Crash() { p.check(p.run("pg_ctl", "stop", "--mode=immediate")) }

// NewStore returns the URL of an empty schema.
func (p *Postgres) NewStore(t testing.TB) string {
	schema := "store_" + strings.ToLower(rand.Text())
	url := fmt.Sprintf("postgres://postgres@127.0.0.1:%d/postgres?sslmode=disable&search_path=%s", p.port, schema)
	Query(t, url, "CREATE SCHEMA "+schema)
	return url
}

// Query returns the first value of the first row, if there is any.
func Query(t testing.TB, url, sql string) (first string) {
	t.Helper()
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err == nil {
		defer conn.Close(ctx)
		err = conn.QueryRow(ctx, sql).Scan(&first)
	}
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		t.Fatal(err)
	}
	return first
}
