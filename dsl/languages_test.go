package dsl

import "testing"

func TestNoTwoLanguagesShareAFunction(t *testing.T) {
	declared := 0
	for _, language := range languages {
		declared += len(language.Functions())
	}
	if distinct := len(functions()); distinct != declared || distinct == 0 {
		t.Errorf("the languages declare %d functions under %d names", declared, distinct)
	}
}
