package oauth

import (
	"encoding/json"
	"testing"
	"testing/synctest"
	"time"

	"mcpconsole/internal/config"
	"mcpconsole/store"
)

func TestLimitOfTheWaitForADeadProcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, a := openService(t, store.Options{Home: t.TempDir()}, Network{}), Account{Spec: &config.Resolved{Name: "m"}}
		l := &login{Version: "first"}
		l.Account, l.Server = a.name(), a.Server()
		check(s.db.PutSealed(t.Context(), store.Sealed{Kind: store.KindLogin, Name: a.name(), Value: must(json.Marshal(l))}))
		// The first lease is never released.
		for _, want := range []time.Duration{0, 25 * time.Second} {
			began := time.Now()
			if _, leased, err := s.lease(a, "first"); !leased || time.Since(began) < want || time.Since(began) > want+leasePoll {
				t.Fatalf("leased is %t after %s: %v", leased, time.Since(began), err)
			}
		}
	})
}
