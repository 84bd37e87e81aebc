package fault

import (
	"testing"

	"github.com/opencode-weft/weft/hostabi"
)

func TestNoSuchModel(t *testing.T) {
	for fault, want := range map[hostabi.Fault]bool{
		{Status: 404, Message: "model: claude-2"}:                          true,
		{Status: 400, Body: `{"error":{"code":"model_not_found"}}`}:        true,
		{Status: 400, Message: "m9 is not a valid model ID"}:               true,
		{Type: "ProviderModelNotFoundError"}:                               true,
		{Status: 400, Message: "this model's context length is 8k tokens"}: false,
		{Status: 400, Message: "images are not supported"}:                 false,
	} {
		if NoSuchModel(&fault) != want {
			t.Errorf("%+v: want %v", fault, want)
		}
	}
}
