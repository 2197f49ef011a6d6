package melwright.sample

import android.annotation.SuppressLint
import android.content.Context
import android.graphics.Bitmap
import android.graphics.Canvas
import android.graphics.Paint
import android.graphics.Rect
import android.view.View
import melwright.sample.logic.Waterfall

/** Draws a [Waterfall], three times as wide as high. */
@SuppressLint("ViewConstructor")
class WaterfallView(context: Context, private val waterfall: Waterfall) : View(context) {
    private val pixels = IntArray(waterfall.width * waterfall.height)
    private val bitmap = Bitmap.createBitmap(waterfall.width, waterfall.height, Bitmap.Config.ARGB_8888)
    private val paint = Paint(Paint.FILTER_BITMAP_FLAG)
    private val bounds = Rect()

    override fun onMeasure(widthSpec: Int, heightSpec: Int) {
        val width = MeasureSpec.getSize(widthSpec)
        setMeasuredDimension(width, width / 3)
    }

    override fun onDraw(canvas: Canvas) {
        waterfall.paint(pixels)
        bitmap.setPixels(pixels, 0, waterfall.width, 0, 0, waterfall.width, waterfall.height)
        bounds.set(0, 0, width, height)
        canvas.drawBitmap(bitmap, null, bounds, paint)
    }
}
