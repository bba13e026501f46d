package fernet_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/internal/fernet"
)

// Cloudify has sealed this.
const token = "gAAAAABrNn0HaCuQAnGMtCyHJT_sPIIk_nY1DnrYkjUx7-GBntYC2GsaC0HNAOrtOnpL12" +
	"0FHxdOvO-QzBKuQ_fH-CuhMXzu63F_uyKRt4xfPjr1_A0SsHQ="

func TestATokenOpensUnderItsPassphraseAlone(t *testing.T) {
	key := fernet.NewKey("open sesame")
	if text, err := key.Open(token); text != "sixteen bytes: é" {
		t.Errorf("got %q, %v", text, err)
	}
	for size := range 34 {
		text := strings.Repeat("x", size)
		if opened, err := key.Open(key.Seal(text)); opened != text || err != nil {
			t.Errorf("%d bytes came back as %q, %v", size, opened, err)
		}
	}
	for _, wrong := range []string{fernet.NewKey("other").Seal("text"), "", "not base64!", token[:len(token)-24]} {
		if _, err := key.Open(wrong); !errors.Is(err, fernet.ErrUnopened) {
			t.Errorf("%q gave %v", wrong, err)
		}
	}
}
