package hub

import (
	"strings"
	"testing"
)

func TestAChosenPortIsNotOneThatTheSystemLends(t *testing.T) {
	var port int
	listener, err := takePort(loopback, &port, usualBusPort, "--bus-port")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if port == usualBusPort || port >= lowestLentPort {
		t.Errorf("chose %d", port)
	}
	_, err = takePort(loopback, &port, usualBusPort, "--bus-port")
	if err == nil || !strings.Contains(err.Error(), "free") {
		t.Errorf("a remembered port that is in use gave %v", err)
	}
}
