<!-- The layout alone. What it says comes from controls.py and board.py, and is shown as text. -->
<template>
  <div class="page">
    <aside class="controls">
      <section class="transport">
        <div class="scenario">
          <label>Scenario
            <select :value="draft('scenario', side && side.source)" @change="pick($event.target.value)">
              <option v-for="name in given.scenarios" :key="name">{{ name }}</option>
            </select>
          </label>
          <button class="ask" aria-label="About playing" :aria-expanded="String(!!helps.playing)"
                  @click="toggle('playing')">?</button>
        </div>
        <p v-if="helps.playing" class="help">
          A scenario says who the sponsors are, and which trials they may run. In a round, each sponsor gets
          a new drug and may test it. Step plays as many rounds as the menu beside it says, and Play keeps
          stepping. Reset goes back to round 0, and keeps your policy.
        </p>
        <div class="buttons">
          <button class="primary" @click="play(!playing)">{{ playing ? "Pause" : "Play" }}</button>
          <button @click="send('step')">Step</button>
          <button @click="send('reset')">Reset</button>
          <select aria-label="Rounds a step" @change="send('pace', '', $event.target.value)">
            <option v-for="pace in given.paces" :value="pace">{{ pace }} round{{ pace > 1 ? "s" : "" }}</option>
          </select>
        </div>
      </section>

      <fieldset v-for="group in side ? side.groups : []" :key="side.source + group.name"
                :class="group.name" :disabled="'scenario' in drafts">
        <legend><h2>{{ group.heading }}</h2></legend>
        <div v-for="(control, index) in group.controls" :key="control.key" class="control" :class="control.kind">
          <label v-if="control.kind == 'switch'">
            <input type="checkbox" role="switch" :checked="isOn(control)" @change="flip(control, $event)">
            {{ control.label }}
          </label>
          <label v-else-if="control.kind == 'text'">{{ control.label }}
            <input inputmode="numeric" :value="draft(control.key, control.value)"
                   @input="hold(control.key, $event.target.value)" @change="set(control.key, $event.target.value)">
          </label>
          <span v-else>{{ control.label }}: <strong>{{ shown(control) }}</strong></span>
          <button class="ask" :aria-label="'About ' + control.label" :aria-expanded="String(!!helps[control.key])"
                  @click="toggle(control.key)">?</button>

          <div v-if="control.kind == 'buttons'" class="buttons" role="group" :aria-label="control.label">
            <button v-for="(meaning, name) in control.options" :title="meaning" @click="set(control.key, name)"
                    :aria-pressed="String(control.value == name)">{{ name }}</button>
          </div>
          <div v-if="control.kind == 'slider'" class="track">
            <input type="range" min="0" :max="control.stops.length - 1" :value="place(control)"
                   :class="{ idle: control.idle }" :aria-label="control.label" :aria-valuetext="shown(control)"
                   @input="slide(control, $event, control.live)" @change="control.live || slide(control, $event, true)">
            <label v-if="control.ban">
              <input type="checkbox" role="switch" :aria-label="control.ban.label" :checked="isOn(control.ban)"
                     @change="flip(control.ban, $event)"> ban
            </label>
          </div>
          <p v-if="control.hint" class="hint">{{ control.hint }}</p>
          <div v-if="helps[control.key]" class="help">
            <p>{{ control.help }}</p>
            <p v-for="(meaning, name) in control.options"><strong>{{ name }}</strong> {{ meaning }}</p>
          </div>
        </div>
      </fieldset>

      <section class="downloads" v-show="main">
        <jupyter-widget v-for="child in children" :key="child" :widget="child"></jupyter-widget>
        <p class="hint">{{ main && main.download_note }} The page's address holds your settings and policy, so you can share it.</p>
      </section>
    </aside>

    <main class="board">
      <header>
        <p class="introduction">
          <strong>You are the regulator.</strong> You announce how much evidence each design of trial must
          show, and sponsors choose the design that suits them. You gain by approving drugs that work, and
          lose by approving useless ones.
        </p>
        <nav class="buttons" aria-label="Guided experiments">
          Try:
          <button v-for="(_, name) in given.experiments" :aria-pressed="String(name == experiment)"
                  @click="guide(name, 0)">{{ name }}</button>
          <button @click="$refs.glossary.open = true; $refs.glossary.scrollIntoView()">Glossary</button>
        </nav>
        <template v-if="main">
          <h1>{{ main.title }}</h1>
          <div v-if="experiment" class="experiment">
            <p aria-live="polite"><strong>Step {{ stage + 1 }} of {{ steps.length }}.</strong> {{ steps[stage].text }}</p>
            <div class="buttons">
              <button v-if="stage > 0" @click="guide(experiment, stage - 1)">Back</button>
              <button v-if="stage + 1 < steps.length" class="primary" @click="guide(experiment, stage + 1)">Next</button>
              <button @click="experiment = ''">Close</button>
            </div>
          </div>
          <template v-else>
            <p class="description">{{ main.description }}</p>
            <p class="verdict">{{ main.verdict }}</p>
          </template>
          <p class="status">{{ main.status }}</p>
        </template>
      </header>

      <div class="panels" v-if="main">
        <section v-for="panel in main.panels" :key="panel.name" class="panel" :class="panel.name">
          <h2>{{ panel.heading }}</h2>
          <button class="ask" :aria-label="'About ' + panel.heading" :aria-expanded="String(!!helps[panel.heading])"
                  @click="toggle(panel.heading)">?</button>
          <p v-if="helps[panel.heading]" class="help">{{ panel.help }}</p>
          <ul v-if="panel.option" class="key">
            <li v-for="entry in panel.key"><span aria-hidden="true" :style="{ color: entry.colour }">{{ entry.glyph }}</span> {{ entry.name }}</li>
          </ul>
          <div v-if="panel.option" class="chart" role="img" :aria-label="panel.heading + '. ' + panel.help"></div>
          <div v-else v-html="panel.html"></div>
        </section>
      </div>

      <footer>
        <p v-for="note in main ? main.notes : []" class="note">{{ note }}</p>
        <details ref="glossary"><summary>Glossary</summary><div v-html="given.glossary"></div></details>
      </footer>
    </main>

    <div class="news">
      <p class="busy" role="status">{{ busy }}</p>
      <p class="message" role="alert">{{ message }}</p>
    </div>
  </div>
</template>

<script>
module.exports = {
  // A draft is what the user has put in a control. It stands until the server has answered.
  data: () => ({ drafts: {}, helps: {}, experiment: "", stage: 0, sent: 0 }),
  computed: {
    given() { return Object.freeze(JSON.parse(this.constants)); },
    side() { return Object.freeze(JSON.parse(this.controls)); },
    main() { return Object.freeze(JSON.parse(this.board)); },
    steps() { return Object.entries(this.given.experiments[this.experiment]).map(([address, text]) => ({ address, text })); },
  },
  mounted() {
    // Solara's own page forbids zooming, and names no language.
    document.querySelector("meta[name=viewport]").content = "width=device-width, initial-scale=1";
    document.documentElement.lang = "en";
    this.sent = this.answered;
    this.send("open", "", location.search);
    requirejs([`${solara.cdn}/echarts@5.4.0/dist/echarts.min.js`], (echarts) => {
      this.echarts = echarts;
      this.charts = new Map();
      this.sizes = new ResizeObserver((all) => {
        if (!matchMedia("print").matches) all.forEach(({ target }) => this.charts.get(target)?.resize());
      });
      this.draw();
    });
  },
  watch: {
    board() {
      this.$nextTick(this.draw);
    },
    controls() {
      history.replaceState(history.state, "", this.side.address);
    },
    answered() {
      const waiting = Object.entries(this.drafts).filter(([_, draft]) => draft.number > this.answered);
      this.drafts = Object.fromEntries(waiting);
    },
  },
  methods: {
    send(action, key = "", value = "") {
      const source = this.side?.source ?? "";
      this.request({ action, key, value: String(value), source, number: ++this.sent });
    },
    hold(key, value, number = Infinity) {
      this.$set(this.drafts, key, { value, number });
    },
    draft(key, otherwise) {
      return key in this.drafts ? this.drafts[key].value : otherwise;
    },
    set(key, value) {
      this.send("set", key, value);
      this.hold(key, value, this.sent);
    },
    pick(source) {
      this.experiment = "";
      this.send("open", "", `?${new URLSearchParams({ scenario: source })}`);
      this.hold("scenario", source, this.sent);
    },
    play(playing) {
      this.send("play", "", Number(playing));
    },
    guide(experiment, stage) {
      Object.assign(this, { experiment, stage });
      this.send("open", "", this.steps[stage].address);
      if (stage == 0) this.send("reset");
      this.play(true);
    },
    isOn(control) {
      return Boolean(this.draft(control.key, control.value));
    },
    flip(control, event) {
      this.set(control.key, Number(event.target.checked));
    },
    place(control) {
      const value = this.draft(control.key, control.value);
      return control.stops.filter((stop) => stop < value).length;
    },
    shown(control) {
      return String(control.stops ? this.draft(control.key, control.shown) : control.shown);
    },
    slide(control, event, now) {
      (now ? this.set : this.hold)(control.key, control.stops[event.target.value]);
    },
    toggle(name) {
      this.$set(this.helps, name, !this.helps[name]);
    },
    draw() {
      if (!this.echarts || !this.main) return;
      for (const [element, chart] of this.charts) {
        if (element.isConnected) continue;
        this.sizes.unobserve(element);
        this.charts.delete(element);
        chart.dispose();
      }
      for (const { name, option } of this.main.panels.filter((panel) => panel.option)) {
        const element = this.$el.querySelector(`.panel.${name} .chart`);
        if (!this.charts.has(element)) {
          this.charts.set(element, (element.chart = this.echarts.init(element)));
          this.sizes.observe(element);
        }
        if (element.option != option) element.chart.setOption(this.parsed(option), { notMerge: true });
        element.option = option;
      }
    },
    parsed(text) {
      const option = JSON.parse(text);
      const short = (value) => (value >= 1e5 || value < 1e-3 ? value.toExponential(0) : value.toLocaleString("en"));
      // The spaces make labels that would touch count as overlapping, so that some are hidden.
      if (option.xAxis.type == "log") option.xAxis.axisLabel.formatter = (value) => `\u00a0${short(value)}\u00a0`;
      if (option.yAxis.type == "log") option.yAxis.axisLabel.formatter = short;
      return option;
    },
  },
};
</script>
