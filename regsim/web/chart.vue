<!-- Solara's own ECharts component takes a dict, which Solara and Vue each walk point by point
     on every step. Text passes through both untouched, and only when it has changed. -->
<template>
  <div class="chart"></div>
</template>

<script>
module.exports = {
  mounted() {
    requirejs([`${solara.cdn}/echarts@5.4.0/dist/echarts.min.js`], (echarts) => {
      this.chart = echarts.init(this.$el);
      this.draw();
      new ResizeObserver(() => this.chart.resize()).observe(this.$el);
    });
  },
  watch: {
    option() {
      this.draw();
    },
  },
  methods: {
    draw() {
      this.chart?.setOption(JSON.parse(this.option), { notMerge: true });
    },
  },
};
</script>
