package auth

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"mcpconsole/internal/fault"
	"mcpconsole/store"
	"mcpconsole/store/storetest"
)

// startTogether returns the services of several processes that open one new database at once.
func startTogether(t *testing.T, o store.Options) []*Service {
	services := make([]*Service, 4)
	var starts sync.WaitGroup
	for i := range services {
		db, err := store.Open(t.Context(), o)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = db.Close() })
		services[i] = &Service{store: db}
	}
	for _, s := range services {
		starts.Go(func() {
			if _, err := New(t.Context(), s.store); err != nil {
				t.Error(err)
			}
		})
	}
	starts.Wait()
	return services
}

func TestOfSeveralProcessesOneWins(t *testing.T) {
	url, key := storetest.Chosen(t)
	services, ctx := startTogether(t, store.Options{Home: t.TempDir(), Key: key, DatabaseURL: url}), t.Context()
	users, err := services[0].Users(ctx)
	if err != nil || len(users) != 1 {
		t.Fatal(users, err)
	}
	link, err := services[0].NewLink(ctx, users[0].ID)
	if err != nil {
		t.Fatal(err)
	}
	for refusal, try := range map[fault.Code]func(*Service) error{
		fault.Unauthorized: func(s *Service) error { _, err := s.UseLink(ctx, link, "long enough"); return err },
		fault.Invalid:      func(s *Service) error { _, err := s.AddUser(ctx, "second", "member"); return err },
	} {
		var won atomic.Int32
		var tries sync.WaitGroup
		for _, s := range services {
			tries.Go(func() {
				if err := try(s); err == nil {
					won.Add(1)
				} else if !fault.Is(err, refusal) {
					t.Error(err)
				}
			})
		}
		if tries.Wait(); won.Load() != 1 {
			t.Errorf("%d were spared %s", won.Load(), refusal)
		}
	}
}

func TestReplicaReplacesOnlyItsOwnLocalToken(t *testing.T) {
	services := startTogether(t, store.Options{Key: storetest.Key, DatabaseURL: storetest.URL(t)})
	renew := func(s *Service, home string) string {
		path := filepath.Join(home, LocalTokenFile)
		_ = os.Remove(path)
		if err := s.EnsureLocalToken(t.Context(), home); err != nil {
			t.Fatal(err)
		}
		token, _ := os.ReadFile(path)
		return strings.TrimSpace(string(token))
	}
	home := t.TempDir()
	replaced, other, current := renew(services[0], home), renew(services[1], t.TempDir()), renew(services[0], home)
	for token, works := range map[string]bool{replaced: false, other: true, current: true} {
		if _, err := services[2].FromBearer(t.Context(), token); (err == nil) != works {
			t.Errorf("works should be %v: %v", works, err)
		}
	}
}
