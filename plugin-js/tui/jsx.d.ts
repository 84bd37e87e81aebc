// The slice of OpenTUI's JSX that the views use. opencode supplies the library at run time.
declare module "@opentui/solid/jsx-runtime" {
  export namespace JSX {
    type Element = import("solid-js").JSX.Element
    type Color = import("./parts.tsx").Color
    interface ElementChildrenAttribute {
      children: unknown
    }
    interface Layout {
      children?: Element
      width?: number | "100%"
      height?: number | "100%"
      minWidth?: number
      minHeight?: number
      flexGrow?: number
      flexShrink?: number
      onMouseUp?: () => void
    }
    interface IntrinsicElements {
      box: Layout & {
        flexDirection?: "row" | "column"
        position?: "absolute"
        left?: number
        top?: number
        overflow?: "hidden"
        paddingLeft?: number
        backgroundColor?: Color
        border?: ("left" | "top")[]
        borderColor?: Color
        onSizeChange?: (this: { width: number; height: number }) => void
        onMouseScroll?: (event: { scroll?: { direction: string } }) => void
      }
      text: Layout & { fg?: Color; wrapMode?: "none" | "word"; selectable?: boolean }
      span: { children?: Element; style?: { fg?: Color; bold?: boolean } }
    }
  }
}
