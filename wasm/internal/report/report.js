const search = document.getElementById("search")
const status = document.getElementById("status")
const agents = [...document.querySelectorAll(".agent")]
let texts

function filter() {
  texts ??= agents.map((agent) => agent.textContent.toLowerCase())
  const wanted = search.value.trim().toLowerCase()
  let shown = 0
  agents.forEach((agent, i) => {
    agent.hidden = !texts[i].includes(wanted) || (status.value !== "" && agent.dataset.status !== status.value)
    if (agent.hidden) return
    shown++
    if (wanted || status.value) agent.parentElement.open = true
  })
  document.getElementById("shown").value = shown < agents.length ? `${shown} of ${agents.length} rows` : ""
}

function reveal(hash) {
  const agent = agents.find(({ id }) => `#${id}` === hash)
  if (!agent) return
  agent.hidden = false
  agent.open = agent.parentElement.open = agent.closest(".phase").open = true
  agent.scrollIntoView()
}

search.addEventListener("input", filter)
status.addEventListener("input", filter)
addEventListener("click", (event) => reveal(event.target.hash))
reveal(location.hash)
