package heat

import (
	"crypto/rand"
	"errors"
	mathrand "math/rand/v2"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

const (
	lowercase = "abcdefghijklmnopqrstuvwxyz"
	uppercase = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits    = "0123456789"
)

var characterClasses = map[any]string{
	"lettersdigits": lowercase + uppercase + digits,
	"letters":       lowercase + uppercase,
	"lowercase":     lowercase,
	"uppercase":     uppercase,
	"digits":        digits,
	"hexdigits":     digits + "ABCDEF",
	"octdigits":     digits[:8],
}

func createRandomString(call *plugins.Call, properties map[string]any) (value.Map, error) {
	var seed [32]byte
	rand.Read(seed[:])
	random := mathrand.New(mathrand.NewChaCha8(seed))
	classes := mappings(properties["character_classes"])
	// Heat adds the retired property to the classes that are given, not to the default.
	if sequence := properties["sequence"]; value.Truthy(sequence) {
		if len(classes) == 1 && classes[0]["class"] == "lettersdigits" && classes[0]["min"] == int64(1) {
			classes = nil
		}
		classes = append(classes, map[string]any{"class": sequence, "min": int64(1)})
	}
	var chosen, alphabet []rune
	for _, set := range slices.Concat(classes, mappings(properties["character_sequences"])) {
		sequence, _ := set["sequence"].(string)
		allowed := []rune(sequence + characterClasses[set["class"]])
		for least, _ := set["min"].(int64); least > 0 && len(allowed) > 0; least-- {
			chosen = append(chosen, allowed[random.IntN(len(allowed))])
		}
		alphabet = append(alphabet, allowed...)
	}
	slices.Sort(alphabet)
	length, _ := properties["length"].(int64)
	if alphabet = slices.Compact(alphabet); len(alphabet) == 0 || int64(len(chosen)) > length {
		return nil, errors.New("the character classes must not be empty, nor their minimums add up to more than length")
	}
	for int64(len(chosen)) < length {
		chosen = append(chosen, alphabet[random.IntN(len(alphabet))])
	}
	random.Shuffle(len(chosen), func(i, j int) { chosen[i], chosen[j] = chosen[j], chosen[i] })
	call.Engine.Conceal(string(chosen))
	return value.Map{plan.ResourceID: string(chosen), "value": string(chosen)}, nil
}
