// Package storetest gives tests throwaway PostgreSQL databases on loopback.
// Where PostgreSQL is not installed the test is skipped, or under CI=true fails.
package storetest

import (
	"os"
	"sync"
	"testing"
)

// Key is a value for CONSOLE_SECRET_KEY, which PostgreSQL requires.
const Key = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"

// common serves all tests of one process, and ends with it.
var common = sync.OnceValues(func() (*Cluster, error) { return newCluster(false) })

// URL returns a new, empty database, which is dropped after the test.
func URL(t testing.TB) string {
	t.Helper()
	needPostgres(t)
	cluster, err := common()
	if err != nil {
		t.Fatal(err)
	}
	name := cluster.create(t)
	t.Cleanup(func() { cluster.exec(t, "DROP DATABASE "+name+" WITH (FORCE)") })
	return cluster.url(name)
}

// Chosen is for tests that run on either database. With TEST_DATABASE=postgres
// it returns URL and Key, and otherwise nothing, which stands for SQLite.
func Chosen(t testing.TB) (url, key string) {
	t.Helper()
	if os.Getenv("TEST_DATABASE") != "postgres" {
		return "", ""
	}
	return URL(t), Key
}
