package upstream

import (
	"testing"

	"mcpconsole/internal/wire"
)

func TestLimitOfWhatASlowCallerIsOwed(t *testing.T) {
	c, ex := &conn{}, &exchange{}
	for sent := 1; sent <= 4097; sent++ {
		if kept := c.deliver(ex, wire.Message{Method: wire.Progress}); kept != (sent <= 4096) {
			t.Fatalf("that notification %d is kept is %t", sent, kept)
		}
	}
	if !c.deliver(ex, wire.Message{ID: wire.Raw("1"), Reply: wire.Result(wire.Object{})}) {
		t.Fatal("the reply was dropped too")
	}
}
