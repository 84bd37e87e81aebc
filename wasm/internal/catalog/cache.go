package catalog

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/opencode-weft/weft/hostabi"
	"github.com/opencode-weft/weft/wasm/internal/disk"
	"github.com/opencode-weft/weft/wasm/internal/store"
)

const (
	cacheFile     = "meta-cache.json"
	maxCached     = 2000
	maxCacheBytes = 4 << 20
	// cacheEdition changes whenever the same script gives another Meta.
	cacheEdition = 1
)

// metaCache remembers the meta of valid scripts by content, so that starting
// opencode does not start a sandbox. Losing it costs only time, so its errors
// are ignored, and of two processes that write it the last wins.
type metaCache struct {
	Format  int          `json:"format"`
	Edition int          `json:"edition"`
	Scripts []cachedMeta `json:"scripts"` // oldest first

	disk  disk.Disk
	dir   string
	dirty bool
}

type cachedMeta struct {
	Hash string       `json:"hash"`
	Meta hostabi.Meta `json:"meta"`
}

func hashOf(script []byte) string {
	sum := sha256.Sum256(script)
	return hex.EncodeToString(sum[:])
}

func openCache(d disk.Disk, dir string) *metaCache {
	cache := &metaCache{disk: d, dir: dir}
	data, err := d.Read(dir+"/"+cacheFile, maxCacheBytes)
	if err != nil || store.Decode(data, cache) != nil || cache.Format != store.Format || cache.Edition != cacheEdition {
		cache.Format, cache.Edition, cache.Scripts = store.Format, cacheEdition, nil
	}
	return cache
}

func (m *metaCache) get(hash string) (hostabi.Meta, bool) {
	if at := slices.IndexFunc(m.Scripts, func(s cachedMeta) bool { return s.Hash == hash }); at >= 0 {
		return m.Scripts[at].Meta, m.Scripts[at].Meta.Name != ""
	}
	return hostabi.Meta{}, false
}

func (m *metaCache) put(hash string, meta hostabi.Meta) {
	m.Scripts, m.dirty = append(m.Scripts, cachedMeta{hash, meta}), true
}

func (m *metaCache) save() {
	if m.dirty && m.disk.Mkdir(m.dir) == nil {
		m.Scripts = m.Scripts[max(0, len(m.Scripts)-maxCached):]
		_ = m.disk.Write(m.dir+"/"+cacheFile, store.Encode(m))
	}
}
