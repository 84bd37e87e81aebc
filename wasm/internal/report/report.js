const search = document.getElementById("search")
const status = document.getElementById("status")
const timeline = document.getElementById("timeline")
const rows = [...document.querySelectorAll(".agent")]
const groups = [...document.querySelectorAll(".phase, .errands")]
let texts
/** While a filter is set, whether each group was open before. */
let folds

const ownText = (row) =>
  Array.from(row.getElementsByClassName("own"), (own) => own.textContent)
    .join("\n")
    .toLowerCase()

function filter() {
  const wanted = search.value.trim().toLowerCase()
  const index = /^#\d+$/.test(wanted) && `agent-${wanted.slice(1)}`
  const filtering = Boolean(wanted || status.value)
  if (wanted) texts ??= rows.map(ownText)
  const holding = new Set()
  let shown = 0
  rows.forEach((row, i) => {
    const found = !wanted || row.id === index || texts[i].includes(wanted)
    const fits = found && (!status.value || row.dataset.filters.split(",").includes(status.value))
    if (row.hidden === fits) row.hidden = !fits
    if (!fits) return
    shown++
    holding.add(row.parentElement).add(row.parentElement.parentElement)
  })
  timeline.classList.toggle("long", shown > timeline.dataset.long)
  if (filtering) folds ??= groups.map((group) => group.open)
  groups.forEach((group, i) => {
    group.hidden = filtering && !holding.has(group)
    if (folds) group.open = filtering || folds[i]
  })
  if (!filtering) folds = undefined
  document.getElementById("shown").value = filtering ? `${shown} of ${rows.length} rows` : ""
}

function reveal(hash) {
  const target = hash && document.getElementById(hash.slice(1))
  if (!target) return
  if (target.closest("[hidden]")) {
    search.value = status.value = ""
    filter()
  }
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true
  target.scrollIntoView()
  target.querySelector(":scope > summary")?.focus({ preventScroll: true })
}

async function copy(button) {
  const { exact } = button.dataset
  const bytes = exact && Uint8Array.from(atob(exact), (byte) => byte.charCodeAt(0))
  const shown = button.parentElement.nextElementSibling
  try {
    await navigator.clipboard.writeText(
      bytes ? new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes) : shown.textContent,
    )
    button.textContent = "Copied"
  } catch {
    button.textContent = "The browser refused"
  }
  setTimeout(() => button.replaceChildren("Copy"), 2000)
}

search.addEventListener("input", filter)
status.addEventListener("input", filter)
addEventListener("click", (event) => {
  const link = event.target.closest("a")
  if (link) setTimeout(reveal, 0, link.hash)
  else if (event.target.matches(".copy button")) copy(event.target)
})
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search) return
  event.preventDefault()
  search.focus()
})
addEventListener("pageshow", () => {
  filter() // the browser may have put back what was typed
  reveal(location.hash)
})
